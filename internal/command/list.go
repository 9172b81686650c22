package command

var listCommands = []Command{}

var listMessages = []message{}
