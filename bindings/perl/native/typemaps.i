// The words in which native.i and layers.i declare functions. Each stands for one Perl argument or
// one Perl result, and for as many C parameters as that takes. Every function dies on failure.
// Lists are `void*`, since the two halves of the ABI differ in what they call const.

%typemap(out) int "check($1);"

// ---- Arguments ----

%typemap(in) bool "$1 = SvTRUE($input);"
%typemap(in) int %{ $1 = (int)to_integer($input, 32, "$symname"); %}
%typemap(in) int64_t %{ $1 = to_integer($input, 64, "$symname"); %}
%typemap(in) double %{ $1 = to_number($input, "$symname"); %}
%typemap(in) const char* %{ $1 = (char*)to_string($input, "$symname"); %}
%typemap(freearg) const char* ""
%typemap(in) SV* "$1 = $input;"
%typemap(in) OpHandle %{ check(NNGetOpHandle(to_string($input, "$symname"), &$1)); %}

// Any object with a handle, or undef.
%typemap(in) void* handle %{ $1 = to_handle($input, "$symname"); %}
#define HANDLE void* handle

// An array reference, with its length first. MORE_NAME is one without, and may be undef.
%define %list(name, Type, converted)
%typemap(in) (int64_t count, void* name) {
  $1 = to_length($input, "$symname");
  $2 = TO_LIST(Type, $input, "$symname", converted);
}
%typemap(in) void* more_##name {
  $1 = SvOK($input) ? TO_LIST(Type, $input, "$symname", converted) : NULL;
}
%enddef
%list(handles, void*, to_handle(item, "$symname"))
%list(strings, const char*, to_string(item, "$symname"))
%list(ints, int, (int)to_integer(item, 32, "$symname"))
%list(longs, int64_t, to_integer(item, 64, "$symname"))
#define HANDLES int64_t count, void* handles
#define STRINGS int64_t count, void* strings
#define LONGS int64_t count, void* longs
#define MORE_HANDLES void* more_handles
#define MORE_STRINGS void* more_strings
#define MORE_INTS void* more_ints
#define MORE_LONGS void* more_longs

// A hash reference. Values may be tuples; those that are undef are left out.
%typemap(in) (int64_t count, void* keys, void* values) %{
  $1 = to_options($input, "$symname", &$2, &$3);
%}
#define OPTIONS int64_t count, void* keys, void* values

// A reference to an array of shapes.
%typemap(in) (void* ranks, void* shapes) {
  $1 = TO_LIST(int, $input, "$symname", (int)to_length(item, "$symname"));
  $2 = TO_LIST(int64_t*, $input, "$symname", to_extents(item, "$symname"));
}
#define SHAPES void* ranks, void* shapes

// A string of bytes; a BUFFER is not copied, and may be written to.
%typemap(in) (void* bytes, size_t size) "$1 = SvPVbyte($input, $2);"
%typemap(in) void* buffer "$1 = SvPV_nolen($input);"
#define BYTES void* bytes, size_t size
#define BUFFER void* buffer

// Parameters that take no Perl argument.
%typemap(in, numinputs=0) int64_t zero, void* null "$1 = 0;"
#define ZERO int64_t zero
#define NOTHING void* null

// `Type name` is to be `function` of callbacks.h.
%define %trampoline(Parameter, function)
%typemap(in, numinputs=0) Parameter "$1 = function;"
%enddef

// What those call: a subroutine, or a hash of them by role. The library keeps CODE alive, and the
// caller keeps BORROWED_CODE alive.
%typemap(in) void* code {
  if (!SvROK($input)) reject("$symname", "a code reference", $input);
  $1 = SvRV($input);
}
%typemap(in, numinputs=0) MoxieRelease "$1 = release_code;"
%typemap(check) (void* code, MoxieRelease release) "SvREFCNT_inc_simple_void_NN((SV*)$1);"
#define CODE void* code, MoxieRelease release
#define BORROWED_CODE void* code

// ---- Results ----

%define %give(value)
  EXTEND(sp, argvi + 1);
  $result = sv_2mortal(value);
  argvi++;
%enddef

// `Type* name` gives the expression `made` of `value`.
%define %result(Type, name, made)
%typemap(in, numinputs=0) Type* name "$1 = scratch(sizeof *$1); *$1 = 0;"
%typemap(argout) Type* name {
  Type value = *$1;
  %give(made)
}
%enddef
%result(bool, OUT, newSViv(value))
%result(int, OUT, newSViv(value))
%result(int64_t, OUT, newSViv(value))
%result(size_t, OUT, newSVuv(value))
%result(double, OUT, newSVnv(value))
%result(const char*, OUT, new_string(value))
%result(NDArrayHandle, OUT, new_array(value))
%result(SymbolHandle, OUT, new_symbol(value))

// `Type* OUT` gives an opaque object, which calls `destroy` when the last reference to it goes.
%define %handle(Type, destroy)
%result(Type, OUT, new_object(value, (Destructor)destroy, "AI::Moxie::Native::Handle"))
%enddef

// `Count* count, void* name` gives a reference to an array of the expression `made` of `items[i]`.
%define %results(Count, name, Item, made)
%typemap(in, numinputs=0) (Count* count, void* name) (Count size = 0, Item* list = NULL) {
  $1 = &size;
  $2 = &list;
}
%typemap(argout) (Count* count, void* name) {
  Item* items = *(Item**)$2;
  %give(NEW_LIST(*$1, made))
}
%enddef
%results(int64_t, ARRAYS, void*, new_array(items[i]))
%results(uint32_t, ARRAYS, void*, new_array(items[i]))
%results(int64_t, SYMBOLS, void*, new_symbol(items[i]))
%results(uint32_t, NAMES, const char*, new_string(items[i]))
%results(uint32_t, INTEGERS, int, newSViv(items[i]))
%results(int, EXTENTS, int64_t, newSViv(items[i]))

// The same for two lists of one length, with `made` of `firsts[i]` and `seconds[i]`.
%define %paired_results(Count, first, First, second, Second, made)
%typemap(in, numinputs=0) (Count* count, void* first, void* second)
    (Count size = 0, First* first_list = NULL, Second* second_list = NULL) {
  $1 = &size;
  $2 = &first_list;
  $3 = &second_list;
}
%typemap(argout) (Count* count, void* first, void* second) {
  First* firsts = *(First**)$2;
  Second* seconds = *(Second**)$3;
  %give(NEW_LIST(*$1, made))
}
%enddef

// `int64_t* count, void* NAMES, void* name` gives [[name, value], ...].
%define %named_results(name, Item, made)
%paired_results(int64_t, NAMES, const char*, name, Item, new_pair(new_string(firsts[i]), made))
%enddef
%named_results(ARRAYS, void*, new_array(seconds[i]))
%paired_results(size_t, RANKS, int, EXTENTS, int64_t*, new_shape(firsts[i], seconds[i]))

// A string of bytes, or undef.
%typemap(in, numinputs=0) (const char** BYTES_OUT, size_t* size) (char* bytes, size_t length) {
  $1 = &bytes;
  $2 = &length;
}
%typemap(argout) (const char** BYTES_OUT, size_t* size) { %give(newSVpvn(*$1, *$2)) }

// Takes the arrays to write to and gives nothing; or takes undef and gives new ones.
%typemap(in) (int* count, void* OUTPUTS) (int size = 0, void** list = NULL) {
  if (SvOK($input)) {
    size = (int)to_length($input, "out");
    list = TO_LIST(void*, $input, "out", to_handle(item, "out"));
  }
  $1 = &size;
  $2 = &list;
}
%typemap(argout) (int* count, void* OUTPUTS) {
  for (int i = 0; !SvOK($input) && i < *$1; ++i) { %give(new_array(list$argnum[i])) }
}
