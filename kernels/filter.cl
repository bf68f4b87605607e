// Callbacks that finish the spectrum of a long filter. The filter is even, and so is its spectrum.

fvect2 averaged(global void *spectrum, uint at, global void *unused)
{
    global fvect2 *entries = spectrum;
    return (entries[at] + entries[at ? LENGTH - at : 0]) / 2;
}

void rounded(global void *table, uint at, global void *unused, fvect2 entry)
{
    ((global ENTRY *)table)[at] = CONVERT(entry);
}
