//go:build !linux

package main

import (
	"os"
	"syscall"
)

// Only Linux can end a frozen child with its parent. Elsewhere entrants keep their separate heaps but are not frozen,
// so their background work may go on into another's turn.

func childAttributes() *syscall.SysProcAttr { return nil }

func freeze(*os.Process) error { return nil }

func thaw(*os.Process) error { return nil }
