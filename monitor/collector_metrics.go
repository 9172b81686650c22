package monitor

import (
	"github.com/seawall/seawall"
	"github.com/seawall/seawall/guard"
)

func limitMetrics() metricSet[seawall.Stats] {
	return newMetricSet("seawall_", nil, []metric[seawall.Stats]{
		{"max_entries", "The limit on entries, or 0.", func(s seawall.Stats) float64 { return float64(s.MaxKeys) }},
		{"max_memory_bytes", "The limit on memory, or 0.", func(s seawall.Stats) float64 { return float64(s.MaxMemory) }},
	})
}

func partMetrics() metricSet[seawall.Counts] {
	type from = seawall.Counts
	return newMetricSet("seawall_", []string{"kind", "name"}, []metric[from]{
		{"entries", "Entries held.", func(s from) float64 { return float64(s.Entries) }},
		{"memory_bytes", "Memory charged, with the indexes.", func(s from) float64 { return float64(s.Memory) }},
		{"index_memory_bytes", "Memory of hash tables and eviction queues.", func(s from) float64 { return float64(s.IndexMemory) }},
		{"hits_total", "Reads that an entry answered.", func(s from) float64 { return float64(s.Hits) }},
		{"misses_total", "Reads that found no fresh entry.", func(s from) float64 { return float64(s.Misses) }},
		{"evictions_total", "Entries removed to keep a limit.", func(s from) float64 { return float64(s.Evictions) }},
		{"expiries_total", "Entries removed at their deadlines.", func(s from) float64 { return float64(s.Expiries) }},
	})
}

func typeMetrics() metricSet[seawall.TypeStats] {
	return newMetricSet("seawall_type_", []string{"type"}, []metric[seawall.TypeStats]{
		{"keys", "Keys of a type.", func(s seawall.TypeStats) float64 { return float64(s.Keys) }},
		{"memory_bytes", "Memory of the keys of a type.", func(s seawall.TypeStats) float64 { return float64(s.Memory) }},
	})
}

func persistMetrics() metricSet[*seawall.PersistStats] {
	type from = *seawall.PersistStats
	return newMetricSet("seawall_persist_", nil, []metric[from]{
		{"healthy", "Whether writes reach the directory.", func(s from) float64 { return oneIf(s.Failure == "") }},
		{"saving", "Whether a snapshot is being taken.", func(s from) float64 { return oneIf(s.Saving) }},
		{"snapshots_total", "Snapshots taken.", func(s from) float64 { return float64(s.Saves) }},
		{"last_snapshot_timestamp_seconds", "When the last snapshot ended, or else the cache opened.", func(s from) float64 { return float64(s.SavedAt.Unix()) }},
		{"changes_since_snapshot", "Writes since the last snapshot.", func(s from) float64 { return float64(s.Changes) }},
	})
}

func outcomeMetrics() metricSet[int64] {
	return newMetricSet("seawall_loader_", []string{"loader", "outcome"}, []metric[int64]{
		{"requests_total", "Finished reads, by where they ended.", func(s int64) float64 { return float64(s) }},
	})
}

func useMetrics() metricSet[guard.LoaderReport] {
	return newMetricSet("seawall_loader_", []string{"loader", "backend", "tier"}, []metric[guard.LoaderReport]{
		{"info", "The backend and the shared tier that a loader uses.", func(guard.LoaderReport) float64 { return 1 }},
	})
}

func loaderMetrics() metricSet[guard.Stats] {
	type from = guard.Stats
	return newMetricSet("seawall_loader_", []string{"loader"}, []metric[from]{
		{"waiting_requests", "Reads that are waiting for an answer.", func(s from) float64 { return float64(s.Waiting()) }},
		{"loads_total", "Calls of the source.", func(s from) float64 { return float64(s.Loads) }},
		{"refreshes_total", "Keys that a hit reloaded in the background.", func(s from) float64 { return float64(s.Refreshes) }},
		{"failed_loads_total", "Loads that ended in an error, a panic or a timeout.", func(s from) float64 { return float64(s.Failures) }},
		{"refused_loads_total", "Loads that the backend refused.", func(s from) float64 { return float64(s.Refused) }},
		{"uncached_results_total", "Results for which the cache had no room.", func(s from) float64 { return float64(s.Uncached) }},
		{"null_markers", "Not-founds remembered.", func(s from) float64 { return float64(s.Markers) }},
		{"running_loads", "Loads in progress.", func(s from) float64 { return float64(s.Running) }},
		{"queued_loads", "Loads waiting for their turn.", func(s from) float64 { return float64(s.Queued) }},
	})
}

func backendMetrics() metricSet[guard.BackendReport] {
	type from = guard.BackendReport
	return newMetricSet("seawall_backend_", []string{"backend"}, []metric[from]{
		{"running_loads", "Loads in progress.", func(s from) float64 { return float64(s.Running) }},
		{"max_running_loads", "The limit on running loads.", func(s from) float64 { return float64(s.Concurrency) }},
		{"nested_loads", "Loads that are waiting for another load.", func(s from) float64 { return float64(s.Nested) }},
		{"queued_loads", "Loads waiting for their turn.", func(s from) float64 { return float64(s.Queued) }},
		{"max_queued_loads", "The limit on queued loads.", func(s from) float64 { return float64(s.Queue) }},
		{"refused_loads_total", "Loads refused, for any reason.", func(s from) float64 { return float64(s.Refused) }},
		{"breaker_trips_total", "Times that the breaker has opened.", func(s from) float64 { return float64(s.Trips) }},
		{"breaker_open", "Whether the breaker lets only probes through.", func(s from) float64 { return oneIf(s.Open) }},
		{"degraded", "Whether only essential loaders may load.", func(s from) float64 { return oneIf(s.Degraded) }},
	})
}

func tierMetrics() metricSet[guard.TierReport] {
	type from = guard.TierReport
	return newMetricSet("seawall_tier_", []string{"tier"}, []metric[from]{
		{"in_touch", "Whether other instances' invalidations arrive.", func(s from) float64 { return oneIf(s.InTouch) }},
		{"breaker_open", "Whether the breaker lets only probes through.", func(s from) float64 { return oneIf(s.Open) }},
		{"round_trips_total", "Pipelines sent for entries and leases.", func(s from) float64 { return float64(s.RoundTrips) }},
		{"failures_total", "Calls of Redis that failed or were too slow.", func(s from) float64 { return float64(s.Failures) }},
		{"sent_invalidations_total", "Invalidations sent.", func(s from) float64 { return float64(s.Sent) }},
		{"received_invalidations_total", "Invalidations received.", func(s from) float64 { return float64(s.Received) }},
		{"pending_invalidations", "Invalidations waiting to be sent.", func(s from) float64 { return float64(s.Pending) }},
		{"gaps_total", "Times that invalidations may have been missed.", func(s from) float64 { return float64(s.Gaps) }},
	})
}
