# Leaves kernels and the bodies of operators out of ThreadSanitizer's view. They take most of the
# time to compile and to run, and keep no state. With the flags of an ordinary build, ccache has them.

get_target_property(watched moxie_core SOURCES)
set(unwatched ${watched})
list(FILTER unwatched INCLUDE REGEX "/core/(backend/cpu|image|ops/[^/]+)/")
list(REMOVE_ITEM watched ${unwatched})

get_target_property(options moxie_core COMPILE_OPTIONS)
set(sanitizer_options ${options})
list(FILTER sanitizer_options INCLUDE REGEX "sanitize|frame-pointer")
list(REMOVE_ITEM options ${sanitizer_options})
separate_arguments(optimization UNIX_COMMAND ${CMAKE_CXX_FLAGS_RELEASE})
set(CMAKE_CXX_FLAGS_RELEASE -O2)

# The linker keeps the first copy of an inline function, which must be one that is watched.
set_target_properties(moxie_core PROPERTIES SOURCES "${watched};${unwatched}" COMPILE_OPTIONS "${options}")
set_property(SOURCE ${watched} APPEND PROPERTY COMPILE_OPTIONS ${sanitizer_options} ${optimization})
set_property(SOURCE ${watched} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
target_compile_options(moxie_foundation PRIVATE ${optimization})
