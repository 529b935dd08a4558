//go:build !linux

package cli

func fitMemory() {}
