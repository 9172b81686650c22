package main

import (
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/cachetest"
)

func TestSizesHaveTheirUsualSpellings(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "123": 123, "5B": 5, "1k": 1000, "1kb": 1024, "256mb": 256 << 20, "256 MB": 256 << 20, "1g": 1e9,
		"1GiB": 1 << 30, "1.5Gi": 3 << 29, "2T": 2e12,
	} {
		assert.Equal(t, want, must(parseSize(text)), text)
	}
	for _, text := range []string{"", "mb", "-1", "1e9", "1,5g", "10%", "1ib", "0.5", "99999999tb", strings.Repeat("9", 400)} {
		_, err := parseSize(text)
		assert.Error(t, err, text)
	}
}

func TestServeNamesMistakesAndCreatesNothing(t *testing.T) {
	t.Setenv(passwordVariable, "")
	dir, locked := filepath.Join(t.TempDir(), "new"), t.TempDir()
	cachetest.Open(t, seawall.Options{Dir: locked})
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	for _, test := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"-addr", ":0"}, exitUsage, "-password"},
		{[]string{"-addr", "6379"}, exitUsage, "-addr must be like"},
		{[]string{"-memory", "lots"}, exitUsage, "256mb"},
		{[]string{"-policy", "best"}, exitUsage, "allkeys-lru"},
		{[]string{"-sync", "often"}, exitUsage, "everysec"},
		{[]string{"-sync", "always", "-dir", ""}, exitUsage, "-sync needs -dir"},
		{[]string{"data"}, exitUsage, "unexpected argument"},
		{[]string{"-addr", taken.Addr().String()}, exitFailed, taken.Addr().String()},
		{[]string{"-dir", locked}, exitLocked, "locked"},
	} {
		status, stdout, stderr := invoke(append([]string{"serve", "-addr", "127.0.0.1:0", "-dir", dir}, test.args...)...)
		assert.Equal(t, test.status, status, test.args)
		assert.Contains(t, stderr, test.want)
		assert.Empty(t, stdout)
		assert.NoDirExists(t, dir)
	}
}
