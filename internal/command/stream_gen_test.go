package command_test

var streamGenerators = []generator{}
