package command

var hashCommands = []Command{}

var hashMessages = []message{}
