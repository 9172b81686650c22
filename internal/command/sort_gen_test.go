package command_test

var sortGenerators = []generator{}
