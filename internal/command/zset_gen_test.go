package command_test

var zsetGenerators = []generator{}
