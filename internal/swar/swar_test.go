package swar_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seawall/seawall/internal/swar"
)

func TestSumDoesNotOverflow(t *testing.T) {
	assert.Equal(t, 36, swar.Sum(0x0102030405060708))
	assert.Equal(t, 8*255, swar.Sum(math.MaxUint64))
}
