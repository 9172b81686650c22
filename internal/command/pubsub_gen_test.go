package command_test

var pubsubGenerators = []generator{}
