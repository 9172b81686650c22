package redistest

import "syscall"

// childAttributes make a server die even with a test that panics or times out, and so runs no cleanup.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
