package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheReadmesChartShowsThePublishedFigures(t *testing.T) {
	report, err := os.ReadFile("../../docs/performance.md")
	require.NoError(t, err)
	chart, err := os.ReadFile("../../docs/speed.svg")
	require.NoError(t, err)
	works, err := parse(string(report))
	require.NoError(t, err)
	assert.Len(t, works, 6)
	assert.Equal(t, string(chart), draw(works), "draw it again, as the package comment says")
}

func TestAReportWithoutTheTableIsRefused(t *testing.T) {
	_, err := parse("## Floods\n\n| Get, 10,000 keys | 2x | 2.43x (2.33 to 2.47) |")
	assert.ErrorContains(t, err, "Cache work")
}
