package command

var streamCommands = []Command{}

var streamMessages = []message{}
