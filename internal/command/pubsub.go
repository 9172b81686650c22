package command

var pubsubCommands = []Command{}

var pubsubMessages = []message{}
