package command_test

var geoGenerators = []generator{}
