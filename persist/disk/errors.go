package disk

import (
	"errors"
	"fmt"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/persist"
)

var (
	errHeader      = errors.New("the file's header is damaged")
	errChecksum    = errors.New("checksum mismatch")
	errTruncated   = errors.New("the data is truncated")
	errBlock       = errors.New("malformed block")
	errTrailing    = errors.New("data follows the end marker")
	errMissing     = errors.New("the segment is missing, and no snapshot replaces it")
	errForeign     = errors.New("the file does not belong here: it was renamed, or comes from another directory")
	errLostSynced  = errors.New("the log ends here, but more of it had been synced")
	errTornTail    = errors.New("the log ends in a write that was not finished")
	errNewerFormat = errors.New("written in a newer format")
)

// failed marks err, unless it is nil, as a failure to persist while doing something.
func failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %s: %w", errs.ErrPersist, doing, err)
}

// withRemedy completes an error of the recovery of dir.
func withRemedy(dir string, err error) error {
	if _, damaged := errors.AsType[*persist.DamageError](err); damaged {
		err = fmt.Errorf("%w; nothing was changed: restore a backup, or keep what is readable with `seawall check -salvage %s`", err, dir)
	}
	return failed("recovering", err)
}
