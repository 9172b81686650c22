package main

import (
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/internal/redistest"
)

func TestExportAndImportCarryADirectoryThroughRedis(t *testing.T) {
	addr := redistest.Start(t)
	server, url := redistest.Dial(t, addr, 2), "redis://:hush@"+addr+"/2"
	server.Do("CONFIG", "SET", "requirepass", "hush")
	server.Do("SELECT", "2")
	dir := written(t, func(c *seawall.Cache) {
		require.NoError(t, c.Set("a", "1", time.Hour))
		must(c.RPush("b", "x", "y"))
		require.NoError(t, must(c.Select(5)).Set("c", "5", 0))
	})
	before := filesOf(dir)
	status, stdout, stderr := invoke("export", dir, url)
	require.Equal(t, exitOK, status, stderr)
	assert.Contains(t, stdout, "2 copied")
	assert.Contains(t, stderr, "so far")
	assert.Contains(t, stderr, "database 5 has 1 keys")
	assert.InDelta(t, 3600, server.Do("TTL", "a").Int(), 300)
	assert.Equal(t, before, filesOf(dir))

	status, _, stderr = invoke("export", dir, url, "-match", "a")
	assert.Equal(t, exitIncomplete, status)
	assert.Contains(t, stderr, `key "a": the destination already has it`)
	status, _, stderr = invoke("export", "-replace", "-db", "5", dir, url)
	assert.Equal(t, exitOK, status, stderr)

	copied := filepath.Join(t.TempDir(), "new")
	status, _, stderr = invoke("import", copied, "redis://:wrong-hush@"+addr)
	assert.Equal(t, exitFailed, status)
	assert.NotContains(t, stderr, "hush")
	assert.NoDirExists(t, copied)
	t.Setenv(redisPasswordVariable, "hush")
	status, stdout, stderr = invoke("import", copied, "redis://"+addr+"/2")
	require.Equal(t, exitOK, status, stderr)
	assert.Contains(t, stdout, "3 copied")
	_, stdout, _ = invoke("dump", copied)
	assert.Contains(t, stdout, `"value":["x","y"]`)
}

func TestTransfersOverTLSCheckTheCertificate(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems may not read SSL_CERT_FILE")
	}
	server, dir := redistest.Redis(t).Single(t), written(t, func(c *seawall.Cache) { require.NoError(t, c.Set("a", "1", 0)) })
	addr, certificate := server.ServeTLS(1)
	t.Setenv("SSL_CERT_FILE", certificate) // a process reads it once
	for _, args := range [][]string{{"export", dir, "rediss://" + addr}, {"import", t.TempDir(), "rediss://" + addr}} {
		status, stdout, stderr := invoke(args...)
		assert.Equal(t, exitOK, status, stderr)
		assert.Contains(t, stdout, "1 copied")
	}

	server.ServeTLS(2)
	status, _, stderr := invoke("export", dir, "rediss://"+addr+"?max_retries=-1&dialer_retries=1")
	assert.Equal(t, exitFailed, status)
	assert.Contains(t, stderr, "unknown authority")
	status, _, stderr = invoke("export", "-replace", dir, "rediss://"+addr+"?skip_verify=true")
	assert.Equal(t, exitOK, status, stderr)
}

func TestTransferMistakesAreNamedWithoutThePassword(t *testing.T) {
	addr, missing := redistest.Start(t), filepath.Join(t.TempDir(), "missing")
	url := "redis://:hush@" + addr
	for _, test := range []struct {
		args   []string
		status int
		text   string
	}{
		{[]string{"export", missing}, exitUsage, "a directory and a URL"},
		{[]string{"export", missing, url}, exitNoDirectory, "no such directory"},
		{[]string{"import", url, missing}, exitUsage, "comes before"},
		{[]string{"import", missing, url, "-db", "16"}, exitUsage, "0 to 15"},
		{[]string{"import", missing, "http://:hush@" + addr}, exitUsage, "must be like"},
		{[]string{"import", missing, "redis://:hush%@" + addr}, exitUsage, "percent-encoded"},
		{[]string{"import", missing, "redis://:/hush@" + addr}, exitUsage, "percent-encoded"},
		{[]string{"import", missing, url + "?hush=1"}, exitUsage, "an option"},
		{[]string{"import", missing, url + "/3", "-cluster"}, exitUsage, "database number"},
		{[]string{"import", missing, url + "?master_name=m", "-cluster"}, exitUsage, "exclude"},
	} {
		status, stdout, stderr := invoke(test.args...)
		assert.Equal(t, test.status, status, test.args)
		assert.Contains(t, stderr, test.text, test.args)
		assert.NotContains(t, stdout+stderr, "hush", test.args)
		assert.NoDirExists(t, missing)
	}
}

func TestAURLWithoutAHostHasNoDefault(t *testing.T) {
	for _, url := range []string{"", "redis://", "redis://:7000", "redis:///1"} {
		_, err := clientFor(url, false)
		assert.ErrorIs(t, err, errURL, url)
	}
}

func TestURLsReachSentinelAndCluster(t *testing.T) {
	dir := written(t, func(c *seawall.Cache) { require.NoError(t, c.MSet(map[string]string{"a": "1", "b": "2", "c": "3"})) })
	redistest.Redis(t).Topologies(t, func(t *testing.T, servers redistest.Topology) {
		var options redis.UniversalOptions
		servers.NewClient(func(o *redis.UniversalOptions) { options = *o })
		url := "redis://" + options.Addrs[0]
		if options.MasterName != "" {
			url += "?master_name=" + options.MasterName
		} else if len(options.Addrs) > 1 {
			url += "?addr=" + options.Addrs[1]
		}
		for _, args := range [][]string{{"export", dir, url}, {"import", t.TempDir(), url}} {
			status, stdout, stderr := invoke(args...)
			assert.Equal(t, exitOK, status, stderr)
			assert.Contains(t, stdout, "3 copied")
		}
	})
}
