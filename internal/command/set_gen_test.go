package command_test

var setGenerators = []generator{}
