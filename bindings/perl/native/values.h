/* Between Perl's values and C's.
 *
 * A to_ function dies on bad input; what it allocates is mortal, so that leaks nothing.
 * A new_ function gives a value whose one reference belongs to the caller. */
#ifndef MOXIE_PERL_VALUES_H_
#define MOXIE_PERL_VALUES_H_

typedef int (*Destructor)(void*);

/* Rides on a hash as magic, which Perl code can neither copy nor forge. */
typedef struct {
  void* handle;
  Destructor destroy;
} Owner;

/* Dies at the line of the user's call. */
static void fail(SV* message) {
  dSP;
  PUSHMARK(SP);
  XPUSHs(sv_2mortal(message));
  PUTBACK;
  call_pv("AI::Moxie::Util::fail", G_VOID | G_DISCARD);
}

static void reject(const char* where, const char* expected, SV* found) {
  const char* text = "undef";
  if (SvOK(found)) text = SvROK(found) ? sv_reftype(SvRV(found), true) : SvPV_nolen(found);
  fail(newSVpvf("%s: expected %s, found %s", where, expected, text));
}

static int destroy_owned(Owner* owner) {
  return owner->destroy && owner->handle ? owner->destroy(owner->handle) : 0;
}

static int on_free(pTHX_ SV* object PERL_UNUSED_DECL, MAGIC* magic) {
  return destroy_owned((Owner*)magic->mg_ptr);
}

/* A new thread's copy of an object has no handle. */
static int on_clone(pTHX_ MAGIC* magic, CLONE_PARAMS* parameters PERL_UNUSED_DECL) {
  ((Owner*)magic->mg_ptr)->handle = NULL;
  return 0;
}

static const MGVTBL owner_magic = {.svt_free = on_free, .svt_dup = on_clone};

/* Without a destructor, the handle is only borrowed. */
static SV* new_object(void* handle, Destructor destroy, const char* package) {
  if (!handle) return newSV(0);
  const Owner owner = {handle, destroy};
  SV* object = (SV*)newHV();
  sv_magicext(object, NULL, PERL_MAGIC_ext, &owner_magic, (const char*)&owner, sizeof owner)
      ->mg_flags |= MGf_DUP;
  return sv_bless(newRV_noinc(object), gv_stashpv(package, GV_ADD));
}

static SV* new_array(void* handle) {
  return new_object(handle, MXNDArrayFree, "AI::Moxie::NDArray");
}

static SV* new_symbol(void* handle) {
  return new_object(handle, MXSymbolFree, "AI::Moxie::Symbol");
}

static SV* new_string(const char* text) { return text ? newSVpv(text, 0) : newSV(0); }

/* A reference to an array of `count` values, each made by the expression `item` of `i`. */
#define NEW_LIST(count, item)                                             \
  ({                                                                      \
    AV* list = newAV();                                                   \
    for (int64_t i = 0; i < (int64_t)(count); ++i) av_push(list, (item)); \
    newRV_noinc((SV*)list);                                               \
  })

static SV* new_shape(int rank, const int64_t* extents) {
  return NEW_LIST(rank, newSViv(extents[i]));
}

static SV* new_pair(SV* first, SV* second) { return NEW_LIST(2, i ? second : first); }

static bool refers_to(SV* value, svtype type) {
  return SvROK(value) && SvTYPE(SvRV(value)) == type;
}

/* That of the object, or else of what it keeps under the key "handle". Never dies. */
static Owner* find_owner(SV* value) {
  if (!refers_to(value, SVt_PVHV)) return NULL;
  MAGIC* magic = mg_findext(SvRV(value), PERL_MAGIC_ext, &owner_magic);
  if (magic) return (Owner*)magic->mg_ptr;
  SV** inner = hv_fetchs((HV*)SvRV(value), "handle", 0);
  return inner ? find_owner(*inner) : NULL;
}

static void* to_handle(SV* value, const char* where) {
  SvGETMAGIC(value);
  const Owner* owner = find_owner(value);
  if (!owner && SvOK(value)) reject(where, "an object of AI::Moxie", value);
  return owner ? owner->handle : NULL;
}

static SV* mortal_copy(SV* value) { return sv_mortalcopy_flags(value, SV_GMAGIC | SV_NOSTEAL); }

static const char* to_string(SV* value, const char* where) {
  STRLEN length = 0;
  SV* copy = mortal_copy(value);
  const char* text = SvOK(copy) && (!SvROK(copy) || SvAMAGIC(copy)) ? SvPV(copy, length) : NULL;
  if (!text || strlen(text) != length) reject(where, "a string without NUL", copy);
  return text;
}

static double to_number(SV* value, const char* where) {
  SV* copy = mortal_copy(value);
  if (!SvAMAGIC(copy) && !looks_like_number(copy)) reject(where, "a number", copy);
  return SvNV(copy);
}

static int64_t to_integer(SV* value, int bits, const char* where) {
  const double number = to_number(value, where);
  if (number != floor(number) || fabs(number) >= ldexp(1, bits - 1)) {
    reject(where, bits == 32 ? "a whole number of 32 bits" : "a whole number", value);
  }
  return SvIV(value);
}

static int64_t to_length(SV* list, const char* where) {
  SvGETMAGIC(list);
  if (!refers_to(list, SVt_PVAV)) reject(where, "an array reference", list);
  return av_len((AV*)SvRV(list)) + 1;
}

static SV* item_of(SV* list, int64_t index) {
  SV** item = av_fetch((AV*)SvRV(list), index, 0);
  return item ? *item : &PL_sv_undef;
}

static void* scratch(size_t size) { return SvPVX(sv_2mortal(newSV(size + 1))); }

/* A C array with the value of the expression `converted` for each `item` of a list. */
#define TO_LIST(Type, list, where, converted)      \
  ({                                               \
    SV* source = (list);                           \
    const int64_t size = to_length(source, where); \
    Type* all = scratch(size * sizeof(Type));      \
    for (int64_t i = 0; i < size; ++i) {           \
      SV* item = item_of(source, i);               \
      all[i] = (converted);                        \
    }                                              \
    all;                                           \
  })

static int64_t* to_extents(SV* shape, const char* where) {
  return TO_LIST(int64_t, shape, where, to_integer(item, 64, where));
}

/* An option as the library reads it. Perl's own 15 digits would change some numbers. */
static const char* to_option(SV* value, const char* where, int depth) {
  SvGETMAGIC(value);
  if (!SvOK(value)) return "None";
  if (refers_to(value, SVt_PVAV)) {
    if (depth > 8) reject(where, "a tuple that does not contain itself", value);
    SV* text = sv_2mortal(newSVpvs("("));
    for (int64_t i = 0; i < to_length(value, where); ++i) {
      sv_catpvf(text, "%s%s", i ? ", " : "", to_option(item_of(value, i), where, depth + 1));
    }
    sv_catpvs(text, ")");
    return SvPV_nolen(text);
  }
  const char* text = to_string(value, where);
  if (SvNIOK(value) && !*text) return "0"; /* Perl's false */
  if (!SvNOK(value) || SvIOK(value) || Atof(text) == SvNV(value)) return text;
  return SvPV_nolen(sv_2mortal(newSVpvf("%.17" NVgf, SvNV(value))));
}

/* Leaves out the options that are undef, and returns the number of the others. */
static int64_t to_options(SV* options, const char* where, void** keys, void** values) {
  if (!refers_to(options, SVt_PVHV)) reject(where, "a hash reference", options);
  HV* hash = (HV*)SvRV(options);
  const int64_t size = hv_iterinit(hash);
  const char** names = *keys = scratch(size * sizeof *names);
  const char** texts = *values = scratch(size * sizeof *texts);
  int64_t count = 0;
  for (HE* entry; count < size && (entry = hv_iternext(hash));) {
    if (!SvOK(HeVAL(entry))) continue;
    names[count] = to_string(hv_iterkeysv(entry), where);
    texts[count] = to_option(HeVAL(entry), names[count], 0);
    ++count;
  }
  hv_iterinit(hash);
  return count;
}

#endif
