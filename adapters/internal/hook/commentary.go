package hook

import "continuum/adapters/internal/observe/toolcall"

// commentaryOf returns the arguments in which a client has its model explain a call. The
// model words them anew on each retry. Another tool's description may be what it writes.
func commentaryOf(call *toolcall.Call) []string {
	switch call.Tool {
	case "run_shell_command", "Bash", "PowerShell":
		if call.Kind == toolcall.Shell {
			return []string{"description"}
		}
	}
	return nil
}
