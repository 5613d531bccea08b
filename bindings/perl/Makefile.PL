use v5.26;
use warnings;
use ExtUtils::MakeMaker;

my $is_checkout = -e 'stage';
my $options     = join q{ }, map { MM->quote_literal($_) } @ARGV;

WriteMakefile(
    NAME             => 'AI::Moxie',
    VERSION_FROM     => $is_checkout ? undef : 'lib/AI/Moxie.pm',
    ABSTRACT_FROM    => 'lib/AI/Moxie.pm',
    AUTHOR           => 'The Moxie developers',
    LICENSE          => 'apache_2_0',
    MIN_PERL_VERSION => '5.026',
    PREREQ_PM        => {'Function::Parameters' => '2.001', Mouse => '2.5.0', PDL => '2.019'},
    TEST_REQUIRES    => {'Test::More'           => '1.302'},
    OBJECT           => 'native$(OBJ_EXT)',
    H                => [glob 'native/*.h include/moxie/*.h'],
    INC              => '-Iinclude -Inative',
    DEFINE           => '-Dboot_AI__Moxie__Native=boot_AI__Moxie',
    dynamic_lib      => {OTHERLDFLAGS => q{-Llibrary -lmoxie -Wl,-rpath,'$$ORIGIN'}},
);

# A checkout lacks the library and the generated files, so its Makefile gathers the distribution
# and passes each target on. That waits for `make`, since installers give this script one minute.
if ($is_checkout) {
    open my $makefile, '>', 'Makefile' or die "cannot write Makefile: $!\n";
    print {$makefile} <<~"RULES";
        FOLDER = build/bindings/perl/install
        all test install: ../../\$(FOLDER)/Makefile ; \$(MAKE) -C ../../\$(FOLDER) \$@
        ../../\$(FOLDER)/Makefile: Makefile
        \t\$(MAKE) -C ../.. perl-sources PERL_DIST=\$(FOLDER)
        \tcd \$(\@D) && $^X Makefile.PL $options
        RULES
    close $makefile or die "cannot write Makefile: $!\n";
}

# The library is installed beside the extension, which finds it there.
sub MY::postamble {
    return <<~'RULES';
        LIBRARIES = $(wildcard library/*.so)
        pure_all :: $(LIBRARIES:library/%=$(INST_ARCHAUTODIR)/%)
        $(INST_ARCHAUTODIR)/libmoxi%: library/libmoxi% $(INST_ARCHAUTODIR)/.exists ; $(RM_F) $@ && $(CP) $< $@
        RULES
}
