// Written by `clfft fit`.
Rates {
    clock: 1980.0,
    host_cycles: 8460.0,
    start_cycles: 10.0, // Not determined.
    memory_rate: 11.6,
    cache_rate: 18.1,
    solo_memory_rate: 49.0,
    solo_cache_rate: 209.0,
    memory_load_run: 3.17, // Not determined.
    memory_store_run: 0.52, // Not determined.
    cache_load_run: 19.4,
    cache_store_run: 21.3, // Not determined.
    unaligned_load_run: 14.8,
    unaligned_store_run: 20.6,
    ragged_run: 19.5,
    multiplier_traffic: 0.02, // Not determined.
    miss_start: 0.09, // Not determined.
    miss_slope: 0.996,
    piece_miss_slope: 1.05,
    crowding_in_place: 1.92,
    crowding_output: 0.88, // Not determined.
    crowding_discarded: 1.34,
    crowding_scratch: 2.62,
    narrow_crowding: 1.31, // Not determined.
    unaligned_crowding: 0.73, // Not determined.
    in_place_cache: 0.891,
    written_back: 0.19, // Not determined.
    instructions_per_cycle: 114.0,
    double_cost: 2.05,
    table_cycles: 0.12, // Not determined.
    global_cycles: 0.59,
    permute_cycles: 0.852,
    exchange_cycles: 1.16,
    idle_cost: 1.29,
    spill_cost: 26.8,
    cached_code: 4760.0,
    lone_fetching: 0.1, // Not determined.
    memory_latency: 1420.0,
    table_latency: 5.47, // Not determined.
    instruction_latency: 0.354,
    barrier_cycles: 107.0, // Not determined.
    serial_load_cycles: 214.0, // Not determined.
    hiding: 0.936,
    ticket_cycles: 1560.0,
    ticket_busy_cycles: 237.0,
    tail: 1.07,
    last_wave: 0.02, // Not determined.
}
