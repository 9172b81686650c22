package command_test

var bitmapGenerators = []generator{}
