//go:build !linux

package watch

import "errors"

func limitGrowth(uint64) error { return errors.ErrUnsupported }
