package command

var sortCommands = []Command{}

var sortMessages = []message{}
