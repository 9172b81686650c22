package command

var geoCommands = []Command{}

var geoMessages = []message{}
