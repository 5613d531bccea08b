package AI::Moxie::Native;

use v5.26;
use warnings;
use experimental 'signatures';

# The C ABI, as native/native.i declares it. Private.

use AI::Moxie::Util ();
use Exporter        qw(import);
use XSLoader;

XSLoader::load('AI::Moxie');

our @EXPORT_OK = grep { /^(?:MX|Moxie|NN)/ } keys %AI::Moxie::Native::;

sub run_statement () { return }

1;
