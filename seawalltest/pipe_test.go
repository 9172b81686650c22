package seawalltest

import (
	"bytes"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPipeCarriesMoreThanItsBufferAndThenEnds(t *testing.T) {
	client, server := newPipe(1)
	sent := bytes.Repeat([]byte("abc"), pipeBuffer)
	go func() {
		defer client.Close()
		_, err := client.Write(sent)
		assert.NoError(t, err)
	}()
	got, err := io.ReadAll(server)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(sent, got))
	_, err = server.Write(sent)
	assert.Error(t, err)
	_, err = client.Read(got)
	assert.ErrorIs(t, err, net.ErrClosed)
}

func TestAPipeKeepsItsDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := newPipe(1)
		start := time.Now()
		require.NoError(t, client.SetWriteDeadline(start.Add(time.Second)))
		n, err := client.Write(make([]byte, pipeBuffer+1))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.Equal(t, pipeBuffer, n)

		time.AfterFunc(time.Second, func() { assert.NoError(t, client.SetReadDeadline(start.Add(time.Minute))) })
		_, err = client.Read(make([]byte, 1))
		assert.True(t, os.IsTimeout(err))
		assert.Equal(t, time.Minute, time.Since(start))
	})
}
