package decisions

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// stampOf includes the time of the last change, which a copy or an editor does not set back.
func stampOf(file *os.File) (stamp, error) {
	const epoch = 116444736000000000 // 1970, in ticks of 100 ns from 1601
	var (
		handle = windows.Handle(file.Fd())
		info   windows.ByHandleFileInformation
		basic  struct{ Created, Accessed, Written, Changed, Attributes int64 } // FILE_BASIC_INFO
	)
	err := errors.Join(windows.GetFileInformationByHandle(handle, &info),
		windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))))
	return stamp{
		Size: int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow), File: uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		Modified: (basic.Written - epoch) * 100, Changed: (max(basic.Changed, basic.Written) - epoch) * 100, // FAT has no time of change
	}, err
}
