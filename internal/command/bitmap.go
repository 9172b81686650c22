package command

var bitmapCommands = []Command{}

var bitmapMessages = []message{}
