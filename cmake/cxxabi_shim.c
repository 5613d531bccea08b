// The one function of GCC 14's C++ runtime that the bundled oneDNN needs and older hosts lack.
// Compiled code calls it when an exception leaves a noexcept function.

// NOLINTBEGIN(bugprone-reserved-identifier): the names are fixed by the C++ ABI.
extern void* __cxa_begin_catch(void* exception);
extern _Noreturn void _ZSt9terminatev(void);

_Noreturn void __cxa_call_terminate(void* exception) {
  if (exception) __cxa_begin_catch(exception);
  _ZSt9terminatev();
}
// NOLINTEND(bugprone-reserved-identifier)
