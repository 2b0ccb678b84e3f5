/* Marks that a person gives, and what a state has to match to be used. */
#pragma once

#include "base/error.h"
#include "mdpc/mdpc.h"

/* The mark in the one spelling that holes take. A time may lack its seconds or its time of day,
 * and have a space for the T. Free it. */
char *mark_parse(MdpcMark, const char *text, bool whole_seconds, GError **);
/* Compares two results of mark_parse(). */
int mark_compare(MdpcMark, const char *a, const char *b);

const MdpcBinding *binding_find(const MdpcProgram *, const char *environment, const MdpcTable *,
                                GError **);
/* The plan's fingerprint, joined with where the source is. Free it. */
char *fingerprint_of(const MdpcTable *, const MdpcBinding *, GError **);
