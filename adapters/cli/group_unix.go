//go:build !windows

package cli

import "syscall"

// ownProcessGroup keeps a child from the signals that are sent to its parent's group.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
