package dict

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnIndexKeepsPositionsAsItGrows(t *testing.T) {
	var names []string
	x := NewIndex(0, func(i int) string { return names[i] })
	for want := range 1000 {
		name := strconv.Itoa(want)
		_, found := x.Find(name)
		require.False(t, found)
		i, found := x.Add(name)
		require.True(t, i == want && !found)
		names = append(names, name)
	}
	for want, name := range names {
		for _, find := range []func(string) (int, bool){x.Find, x.Add} {
			i, found := find(name)
			require.True(t, i == want && found)
		}
	}
}
