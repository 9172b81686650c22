package command_test

var hashGenerators = []generator{}
