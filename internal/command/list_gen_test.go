package command_test

var listGenerators = []generator{}
