package command

var zsetCommands = []Command{}

var zsetMessages = []message{}
