package command

var hllCommands = []Command{}

var hllMessages = []message{}
