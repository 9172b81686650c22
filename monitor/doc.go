// Package monitor shows what a running cache is doing: to Prometheus with [Collector], and to a person with [Handler].
//
// Both only read, and neither shows a value. They get their figures from [seawall.Cache.Stats] and [guard.Inspect], as
// any other exporter can.
package monitor
