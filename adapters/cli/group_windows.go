package cli

import "syscall"

// ownProcessGroup keeps a child from the Ctrl-C that is sent to its parent.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
