package command

var setCommands = []Command{}

var setMessages = []message{}
