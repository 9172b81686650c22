package codec_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/seawall/seawall/internal/codec"
	"github.com/seawall/seawall/internal/errs"
)

func open[K comparable, V any](t require.TestingT) *codec.Codec[K, V] {
	c, err := codec.New[K, V](nil, "")
	require.NoError(t, err)
	return c
}

// reread encodes a V and decodes it as a W.
func reread[W, V any](t require.TestingT, value V) (got W, err error) {
	data, err := open[int, V](t).Encode(&value)
	require.NoError(t, err)
	err = open[int, W](t).Decode(string(data), &got)
	return got, err
}

func comesBack[V any](t require.TestingT, values ...V) {
	for _, value := range values {
		got, err := reread[V](t, value)
		require.NoError(t, err)
		require.Equal(t, value, got)
	}
}

type (
	base  struct{ ID int }
	Other struct{ ID int }
	level uint8
	date  time.Time
	node  struct {
		Name     string  `json:"-"`
		Children []*node `json:"children,omitempty"`
		Index    map[string]node
	}
	nest []nest
)

// MarshalText loses what the number itself does not.
func (level) MarshalText() ([]byte, error) { return []byte("level"), nil }
func (*level) UnmarshalText([]byte) error  { return nil }

func TestTagsAndEmbeddingLoseNothing(t *testing.T) {
	type tagged struct {
		base
		*Other
		time.Time
		ID     int
		Secret string         `json:"-"`
		A      int            `json:"same"`
		B      int            `cbor:"same"`
		List   []int          `json:"list,omitempty"`
		Map    map[int]string `json:",omitzero"`
		Level  level
		Levels []level
		_      int
	}
	comesBack(t, tagged{}, tagged{Other: &Other{}, List: []int{}, Map: map[int]string{}, Levels: []level{}}, tagged{
		base: base{1}, Other: &Other{2}, Time: time.Unix(3, 4).UTC(), ID: 5, Secret: "s", A: 6, B: 7, Level: 8, Levels: []level{9},
	})
}

func TestNilIsNotEmpty(t *testing.T) {
	comesBack(t, nil, []byte{}, []byte{0})
	comesBack(t, nil, map[string][]string{}, map[string][]string{"nil": nil, "empty": {}})
	comesBack(t, nil, new(*int), new(new(0)))
	comesBack(t, nil, new([]int), new([]int{}))
	comesBack(t, nil, new(big.Int))
	comesBack(t, nil, nest{}, nest{nil, {}, {{}}})
	comesBack(t, struct{}{})
	comesBack(t, map[int]struct{}{1: {}})
}

func TestTimesKeepNanosecondsAndOffsets(t *testing.T) {
	type row struct {
		At   time.Time
		Ptr  *time.Time
		Date date
	}
	for _, at := range []time.Time{
		{}, time.Unix(0, 0), time.Unix(0, 0).In(time.FixedZone("", 0)), time.Unix(1<<31, 999_999_999).UTC(),
		time.Date(12000, 1, 2, 3, 4, 5, 6, time.FixedZone("LMT", -3601)), time.Date(-5, 1, 1, 0, 0, 0, 1, time.UTC),
	} {
		comesBack(t, row{at, &at, date(at)})
	}
}

func TestTypesWithMarshalersComeBack(t *testing.T) {
	type row struct {
		Int   big.Int
		Rat   *big.Rat
		Addr  netip.Addr
		Nets  map[netip.Prefix]net.IP
		Null  sql.NullString
		When  sql.NullTime
		URL   *url.URL
		Extra json.RawMessage
	}
	comesBack(t, row{}, row{
		*new(big.Int).Lsh(big.NewInt(-3), 200), big.NewRat(2, 3), netip.MustParseAddr("fe80::1%eth0"),
		map[netip.Prefix]net.IP{netip.MustParsePrefix("10.0.0.0/8"): {10, 0, 0, 1}}, sql.NullString{Valid: true},
		sql.NullTime{Time: time.Unix(1, 2).UTC(), Valid: true}, &url.URL{Scheme: "https", Host: "h", User: url.User("u")}, []byte("{no"),
	})
}

func TestFloatsKeepTheirBits(t *testing.T) {
	type row struct{ Inner struct{ X float64 } }
	for _, x := range []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), math.SmallestNonzeroFloat64} {
		got, err := reread[row](t, row{struct{ X float64 }{x}})
		require.NoError(t, err)
		assert.Equal(t, math.Float64bits(x), math.Float64bits(got.Inner.X))
	}
}

func TestLargeAndDeepValuesComeBack(t *testing.T) {
	const n = 140_000
	set, deep := map[int]bool{}, &node{Name: "leaf"}
	for i := range n {
		set[i] = true
	}
	for range 2000 {
		deep = &node{Children: []*node{nil, deep}, Index: map[string]node{"k": {Name: "v"}}}
	}
	comesBack(t, set)
	comesBack(t, make([]int16, n))
	comesBack(t, deep)
	comesBack(t, "\xff\xfe", strings.Repeat("\x80", n))
}

func TestRandomValuesComeBack(t *testing.T) {
	type row struct {
		S string
		I int64
		U uint64
		F float32
		A [3]byte
		L [][2]*int8
		M map[Other]*[]string
	}
	rapid.Check(t, func(t *rapid.T) { comesBack(t, rapid.Make[row]().Draw(t, "row")) })
	comesBack(t, complex64(complex(1, -2)))
}

func TestACycleIsAnError(t *testing.T) {
	loop := &node{Name: strings.Repeat("n", 1<<20)}
	loop.Children = []*node{loop, loop}
	_, err := open[int, *node](t).Encode(&loop)
	require.ErrorIs(t, err, errs.ErrInvalid)
	require.ErrorContains(t, err, "cycle")
	require.NotErrorIs(t, err, errs.ErrTooLarge, "it is found before it fills the memory")

	index := map[string]node{}
	index["self"] = node{Index: index}
	_, err = open[int, map[string]node](t).Encode(&index)
	require.ErrorContains(t, err, "cycle")

	shared := &node{Name: "twice"}
	comesBack(t, node{Children: []*node{shared, {Children: []*node{shared}}, shared}})
}

func TestAStructOfManyFieldsComesBack(t *testing.T) {
	type wide struct{ A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T, U, V, W, X, Y, Z int16 }
	rapid.Check(t, func(t *rapid.T) { comesBack(t, rapid.Make[[2]wide]().Draw(t, "wide")) })
}

func TestAnEmptyStringIsZeroWhereverItPoints(t *testing.T) {
	type inner struct{ S string }
	type row struct {
		S     string
		Inner inner
	}
	empty := strings.Repeat("s", 2)[:0]
	_, err := reread[struct{}](t, row{empty, inner{empty}})
	require.NoError(t, err)
}

func refused[V any](t *testing.T, want string) {
	t.Helper()
	_, err := codec.New[int, V](nil, "give up")
	require.ErrorIs(t, err, errs.ErrInvalid)
	assert.ErrorContains(t, err, want)
	assert.ErrorContains(t, err, "set Codec, or give up")
}

func TestATypeThatWouldNotComeBackIsRefused(t *testing.T) {
	type hidden struct{ n int }
	type outer struct{ List []map[string]*hidden }
	refused[outer](t, "outer.List[][].n is unexported")
	refused[struct{ Err error }](t, ".Err is an interface")
	refused[map[string]any](t, "[] is an interface")
	refused[struct{ F func() }](t, ".F is of kind func")
	refused[[]chan int](t, "[] is of kind chan")
	refused[struct {
		time.Time // its marshaler is promoted, and knows nothing of hidden
		hidden
	}](t, ".hidden.n is unexported")
	_ = hidden{n: 1}
}

type oneWay struct{ n int }

func (o oneWay) MarshalText() ([]byte, error) { return make([]byte, o.n), nil }
func (*oneWay) UnmarshalText([]byte) error    { return errors.New("never") }

type panicky struct{}

func (panicky) Encode(int) ([]byte, error) { return nil, nil }
func (panicky) Decode([]byte) (int, error) { panic("boom") }

func TestAValueThatWouldNotDecodeDoesNotEncode(t *testing.T) {
	_, err := open[int, oneWay](t).Encode(&oneWay{1})
	require.ErrorContains(t, err, "never")
	custom, err := codec.New[int, int](panicky{}, "")
	require.NoError(t, err)
	_, err = custom.Encode(new(1))
	require.ErrorContains(t, err, "boom")
}

func TestAChangedTypeNeverLosesDataSilently(t *testing.T) {
	type item struct{ A, B int }
	type less struct{ A int }
	type more struct {
		Next *more
		B, A int64
	}
	grown, err := reread[[]more](t, []item{{1, 2}})
	require.NoError(t, err)
	assert.Equal(t, []more{{A: 1, B: 2}}, grown)
	shrunk, err := reread[less](t, item{A: 1})
	require.NoError(t, err)
	assert.Equal(t, less{1}, shrunk)

	_, err = reread[struct{ M map[int][]less }](t, struct{ M map[int][]item }{map[int][]item{1: {{1, 2}}}})
	require.ErrorContains(t, err, ".M.B, which is gone")
	_, err = reread[less](t, struct{ A string }{"x"})
	require.ErrorContains(t, err, "does not fit codec_test.less.A")
	_, err = reread[[1]int](t, [2]int{1, 2})
	require.Error(t, err)
	_, err = reread[int8](t, 300)
	require.Error(t, err)
	_, err = reread[float32](t, 0.1)
	require.Error(t, err)
}

func TestKeysHaveOneEncodingThatTellsTheirType(t *testing.T) {
	type key struct {
		a, b string
		n    [2]int8
		On   bool
	}
	c := open[key, int](t)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("01:-")))
		want, got := key{text.Draw(t, "a"), text.Draw(t, "b"), rapid.Make[[2]int8]().Draw(t, "n"), rapid.Bool().Draw(t, "on")}, key{}
		require.NoError(t, c.DecodeKey(string(c.AppendKey(nil, &want)), &got))
		require.Equal(t, want, got)
	})
	assert.Equal(t, "i:-7", string(open[int, int](t).AppendKey(nil, new(-7))))
	require.NoError(t, open[uint16, int](t).DecodeKey("i:300", new(uint16)))
	require.Error(t, open[uint8, int](t).DecodeKey("i:300", new(uint8)))
	require.Error(t, open[string, int](t).DecodeKey("i:3", new(string)))
	type ab struct{ A, B int }
	type ba struct{ B, A int }
	require.Error(t, open[ba, int](t).DecodeKey(string(open[ab, int](t).AppendKey(nil, &ab{1, 2})), new(ba)))
}

func TestTheFingerprintFollowsTypesAndVersion(t *testing.T) {
	prints := map[uint64]bool{}
	for range 2 {
		prints[open[int, node](t).Fingerprint("")] = true
		prints[open[int, node](t).Fingerprint("2")] = true
		prints[open[string, node](t).Fingerprint("")] = true
		type node struct{ Name string }
		prints[open[int, node](t).Fingerprint("")] = true
	}
	assert.Len(t, prints, 4)
}

func FuzzDecode(f *testing.F) {
	c := open[int, node](f)
	data, err := c.Encode(&node{Name: "n", Children: []*node{{}, nil}, Index: map[string]node{"k": {}}})
	require.NoError(f, err)
	f.Add(string(data))
	f.Add("")
	f.Fuzz(func(t *testing.T, data string) {
		var value node
		if err := c.Decode(data, &value); err != nil {
			assert.NotContains(t, err.Error(), "panic: ")
		} else {
			comesBack(t, value)
		}
	})
}
