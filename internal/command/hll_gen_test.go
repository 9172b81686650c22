package command_test

var hllGenerators = []generator{}
