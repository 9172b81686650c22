package command_test

var keyGenerators = []generator{}
