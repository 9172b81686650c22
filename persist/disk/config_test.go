package disk_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/internal/errs"
	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/persist/disk"
)

func TestBadOptionsNameTheFieldAndCreateNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	for field, options := range map[string]persist.Options{
		"Sync":         {Sync: 3},
		"SnapshotOnly": {Sync: persist.SyncAlways, SnapshotOnly: true},
		"LockWait":     {LockWait: -1},
		"Rules[1]":     {Rules: []persist.Rule{{Changes: 1}, {}}},
	} {
		_, err := tryDiary(disk.Config{Path: path, Options: options})
		assert.ErrorIs(t, err, errs.ErrInvalid)
		assert.ErrorContains(t, err, field)
		assert.NoDirExists(t, path)
	}
}
