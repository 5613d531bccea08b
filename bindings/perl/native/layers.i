// The functions of moxie/layers.h, in the words of typemaps.i.

%handle(MoxieLayer, MoxieLayerFree)
%handle(MoxieParameter, MoxieParameterFree)
%handle(MoxieTrainer, MoxieTrainerFree)
%named_results(PARAMETERS, void*, new_object(seconds[i], (Destructor)MoxieParameterFree, "AI::Moxie::Native::Handle"))

%{
static int never_run(void* data PERL_UNUSED_DECL, int is_symbolic PERL_UNUSED_DECL,
                     int64_t input_count PERL_UNUSED_DECL, void* const* inputs PERL_UNUSED_DECL,
                     int64_t count PERL_UNUSED_DECL, void* const* parameters PERL_UNUSED_DECL,
                     MoxieLayerCall call PERL_UNUSED_DECL) {
  return -1;
}

// A layer that only holds children and parameters. Forward passes in Perl are called from Perl.
static int MoxieLayerCreateHolder(MoxieLayer* layer) {
  return MoxieLayerCreateCustom(never_run, NULL, NULL, layer);
}
%}

int MoxieLayerCreate(const char* name, OPTIONS, MoxieLayer* OUT);
int MoxieLayerCreateFromSymbol(HANDLE, STRINGS, MoxieLayer* OUT);
int MoxieLayerCreateHolder(MoxieLayer* OUT);
int MoxieLayerAddChild(HANDLE, const char* name, HANDLE);
int MoxieLayerSetParameter(HANDLE, const char* name, HANDLE);
int MoxieLayerGetParameters(HANDLE, int64_t* count, void* NAMES, void* PARAMETERS);
int MoxieLayerCast(HANDLE, const char* dtype);
int MoxieLayerForward(HANDLE, HANDLES, ARRAYS_OUT);
int MoxieLayerCompose(HANDLE, const char* name, HANDLES, HANDLES, int64_t* count, void* SYMBOLS);
int MoxieLayerSaveParameters(HANDLE, const char* path);
int MoxieLayerLoadParameters(HANDLE, const char* path, int flags);
int MoxieLayerExport(HANDLE, int64_t input_count, const char* prefix, int64_t epoch);

int MoxieParameterCreate(OPTIONS, MoxieParameter* OUT);
int MoxieParameterCreateVariable(HANDLE, const char* name, SymbolHandle* OUT);
int MoxieParameterSetOptions(HANDLE, OPTIONS);
int MoxieParameterGetOption(HANDLE, const char* key, const char** OUT);
int MoxieParameterInitialize(HANDLE, const char* name, HANDLE, OPTIONS);
int MoxieParameterGetValue(HANDLE, NDArrayHandle* OUT);
int MoxieParameterGetGradient(HANDLE, NDArrayHandle* OUT);
int MoxieParameterSetValue(HANDLE, HANDLE);

int MoxieTrainerCreate(HANDLE, STRINGS, MORE_HANDLES, MoxieTrainer* OUT);
int MoxieTrainerSetKVStore(HANDLE, HANDLE);
int MoxieTrainerStep(HANDLE, int64_t batch_size, bool ignores_stale);
int MoxieTrainerSaveState(HANDLE, const char* path);
int MoxieTrainerLoadState(HANDLE, const char* path);
