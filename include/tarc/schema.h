/* Events and definitions in their general form, and the descriptors that explain them. */
#ifndef TARC_SCHEMA_H
#define TARC_SCHEMA_H

#include <tarc/kinds.h>
#include <tarc/status.h>

TARC_BEGIN_C

#define TARC_FORMAT_VERSION 2

#define TARC_MAX_TEXT_BYTES (1u << 20)        /* one string */
#define TARC_MAX_EVENT_VALUES 60000u          /* fields plus item values of one event */
#define TARC_MAX_ATTRIBUTES 1024u             /* on one event */
#define TARC_MAX_DEFINITION_VALUES (1u << 24) /* fields plus item values of one definition */
#define TARC_MAX_RANKS (1u << 23)             /* in one world */
#define TARC_MAX_STACK_DEPTH 1024u            /* open regions remembered at a seek point */

/* A reference to a definition. Only locations have wider ids. */
typedef uint32_t tarc_id;
#define TARC_NO_ID UINT32_MAX
#define TARC_NO_LOCATION UINT64_MAX
#define TARC_NO_RANK UINT32_MAX
#define TARC_NO_TIME UINT64_MAX

/* The root of a collective between two groups, as the root's group records it. They are OTF2's. */
#define TARC_ROOT_SELF (UINT32_MAX - 1)
#define TARC_ROOT_THIS_GROUP (UINT32_MAX - 2)

/* Names one thing across processes. */
typedef struct tarc_key /* Frozen */ {
    uint64_t low, high;
} tarc_key;

typedef struct tarc_range /* Frozen */ {
    uint64_t first, last;
} tarc_range;

/* A set of numbers. */
typedef struct tarc_ranges /* Frozen */ {
    tarc_range *at;
    size_t count, capacity;
} tarc_ranges;

/* Every value takes 64 bits: signed numbers are sign-extended, a double is its bit pattern, and a
 * float is its bit pattern in the low half. */
typedef struct tarc_attribute /* Frozen */ {
    tarc_id id;
    uint32_t type; /* a tarc_type */
    uint64_t value;
} tarc_attribute;

/* <tarc/records.h> has typed functions that build and take apart these two. */
typedef struct tarc_event /* Frozen */ {
    uint64_t time;
    uint64_t location; /* set by the reader, ignored by the writer */
    uint32_t kind;     /* TARC_EVENT_... */
    uint32_t item_count;
    const uint64_t *fields; /* the kind's field_count values */
    const uint64_t *items;  /* its list: item_count times item_width values, item after item */
    const tarc_attribute *attributes;
    uint32_t attribute_count;
} tarc_event;

typedef struct tarc_definition /* Frozen */ {
    uint32_t kind; /* TARC_DEFINITION_... */
    uint32_t item_count;
    const uint64_t *fields; /* the first is the definition's own id, if the kind has one */
    const uint64_t *items;
    const char *text; /* of a String; otherwise NULL */
} tarc_definition;

/* A change to a location's events, which are numbered from 0 as they are read. */
typedef struct tarc_edit /* Owned */ {
    uint64_t number, time;
    uint32_t kind;      /* of an event to add before that one, or at the end; 0 drops that one */
    uint64_t fields[3]; /* an Enter has its TARC_SITE() behind its region */
} tarc_edit;

typedef enum tarc_field_type {
    TARC_FIELD_U32,
    TARC_FIELD_U64,
    TARC_FIELD_I64,
    TARC_FIELD_F64,
    TARC_FIELD_TIME,
    TARC_FIELD_REFERENCE,
    TARC_FIELD_ENUM,   /* 8 bits */
    TARC_FIELD_FLAGS,  /* 32 bits */
    TARC_FIELD_VALUE,  /* number or reference, as the field before it says */
    TARC_FIELD_NUMBER, /* the same, but never a reference */
    TARC_FIELD_MEMBER, /* of a group: the group's type says what it refers to */
    TARC_FIELD_SCOPE   /* of a metric instance: the field before it says what it refers to */
} tarc_field_type;

typedef struct tarc_enumerator /* Frozen */ {
    const char *name; /* NULL ends a list */
    uint32_t value;
} tarc_enumerator;

typedef struct tarc_field /* Frozen */ {
    const char *name;
    tarc_field_type type;
    tarc_space space;                   /* of a reference; otherwise TARC_SPACE_NONE */
    const tarc_enumerator *enumerators; /* of an enum or flags, if known */
} tarc_field;

enum {
    TARC_KIND_EVENT = 1,     /* otherwise a definition */
    TARC_KIND_TEXT = 2,      /* has a text */
    TARC_KIND_IDENTITY = 4,  /* unified by key, not by content */
    TARC_KIND_LOCAL = 8,     /* always belongs to one location */
    TARC_KIND_GLOBAL = 16,   /* never belongs to one location */
    TARC_KIND_NOT_OTF2 = 32, /* OTF2 has no such record */
    TARC_KIND_REQUIRED = 64  /* a reader that does not know it must refuse the archive */
};

typedef struct tarc_kind /* Owned */ {
    const char *name; /* such as "MpiSend" */
    uint32_t number;
    uint32_t flags;
    tarc_space space; /* of the ids that it defines, or TARC_SPACE_NONE */
    uint32_t field_count;
    uint32_t item_width; /* 0 if it has no list */
    uint32_t max_items;
    const tarc_field *fields; /* field_count, then item_width */
} tarc_kind;

/* One value of a record, with a type that depends on other values worked out. */
typedef struct tarc_value /* Frozen */ {
    const tarc_field *field; /* NULL for an attribute */
    tarc_type type;          /* TARC_TYPE_UINT64 for a reference, time, enum or flags */
    tarc_space space;        /* TARC_SPACE_NONE unless it is a reference */
    uint64_t bits;
} tarc_value;

/* The descriptor of a kind that this library knows, or NULL. Numbers are below TARC_KIND_LIMIT. */
#define TARC_KIND_LIMIT 512u
TARC_API const tarc_kind *tarc_kind_of(uint32_t number);

/* Value `index` of a record, counting its fields and then its item values. */
TARC_API tarc_value tarc_value_at(const tarc_kind *kind, const uint64_t *fields,
                                  const uint64_t *items, size_t index);
TARC_API tarc_value tarc_attribute_value(const tarc_attribute *attribute);

/* A space's name, such as "region", and the id that means "undefined" in it. */
TARC_API const char *tarc_space_name(tarc_space space);
TARC_API uint64_t tarc_space_undefined(tarc_space space);

/* A key that every process computes alike from the same parent and bytes. */
TARC_API tarc_key tarc_key_derive(tarc_key parent, const void *bytes, size_t size);

static inline uint64_t tarc_double_to_bits(double number)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &number, sizeof bits);
    return bits;
}

static inline double tarc_bits_to_double(uint64_t bits)
{
    double number;
    __builtin_memcpy(&number, &bits, sizeof number);
    return number;
}

TARC_END_C

#endif
