/* Gives objects small numbers, from 1, which come back in completions and notices. */
#ifndef MPXY_TABLE_H
#define MPXY_TABLE_H

#include <stddef.h>
#include <stdint.h>

enum { TABLE_CAPACITY = 1 << 16 };

struct table {
    uint32_t end; /* no item is at or above this */
    uint32_t full_through;
    void *items[TABLE_CAPACITY];
};

/* Returns the lowest free number, or 0 if there is none. */
static inline uint32_t table_add(struct table *table, void *item)
{
    for (uint32_t index = table->full_through + 1; index < TABLE_CAPACITY; index++) {
        if (!table->items[index]) {
            table->items[index] = item;
            table->full_through = index;
            table->end = index < table->end ? table->end : index + 1;
            return index;
        }
    }
    return 0;
}

static inline void table_remove(struct table *table, uint32_t index)
{
    table->items[index] = NULL;
    if (index > 0 && index <= table->full_through)
        table->full_through = index - 1;
}

static inline void *table_get(const struct table *table, uint32_t index)
{
    return index < table->end ? table->items[index] : NULL;
}

#endif
