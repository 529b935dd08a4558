//go:build !linux

package main

func fitMemory() {}
