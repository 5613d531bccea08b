package AI::Moxie::NDArray::Convert;

use v5.26;
use warnings;
use experimental 'signatures';

# Arrays to and from PDL and nested lists. Private.

use AI::Moxie::Context;
use AI::Moxie::Native qw(MXNDArrayCreateEx64 MoxieArrayCopyFromBuffer MoxieArrayCopyToBuffer);
use AI::Moxie::Util   qw(choose fail instance_of);
use Exporter          qw(import);
use PDL;
use PDL::Matrix  ();
use Scalar::Util qw(looks_like_number);

our @EXPORT_OK = qw(allocate dtype_code dtype_name from_perl to_pdl);

my %CODES = (
    float32  => 0,
    float64  => 1,
    float16  => 2,
    uint8    => 3,
    int32    => 4,
    int8     => 5,
    int64    => 6,
    bool     => 7,
    bfloat16 => 12
);
my %NAMES = reverse %CODES;

# PDL's types go by name, since their numbers change between its versions. Older ones lack sbyte.
my %PDL_TYPES = (
    float32 => float,
    float64 => double,
    uint8   => byte,
    int32   => long,
    int64   => longlong,
    PDL->can('sbyte') ? (int8 => PDL::Type->new('sbyte')) : ()
);
my %WIDER  = (float16 => 'float32', bfloat16 => 'float32', int8 => 'int32', bool => 'uint8');
my %RANGES = (
    uint8 => [0,      2**8],
    int8  => [-2**7,  2**7],
    int32 => [-2**31, 2**31],
    int64 => [-2**63, 2**63]
);

sub dtype_code ($name) { return choose('dtype', $name, \%CODES) }
sub dtype_name ($code) { return $NAMES{$code} }

sub allocate ($shape, $dtype, $context) {
    return MXNDArrayCreateEx64(
        $shape,
        scalar @{$shape},
        AI::Moxie::Context->_ids($context),
        dtype_code($dtype)
    );
}

sub to_pdl ($array) {
    my $dtype = $array->dtype;
    $array = $array->detach->astype($dtype = $WIDER{$dtype}) if !$PDL_TYPES{$dtype};
    my $pdl = PDL->new_from_specification($PDL_TYPES{$dtype}, reverse @{$array->shape});
    return $pdl if $pdl->isempty;
    MoxieArrayCopyToBuffer($array, ${$pdl->get_dataref}, $CODES{$dtype}, $pdl->nelem);
    $pdl->upd_data;
    return $pdl;
}

# PDL alone would pad ragged lists, and read undef and words as numbers.
sub _shape_of ($source, $depth = 0) {
    fail('array: expected lists nested at most 64 deep') if $depth > 64;
    return reverse $source->dims                         if instance_of($source, 'PDL');
    if (ref $source ne 'ARRAY') {
        return if looks_like_number($source) || (defined $source && $source eq !1);
        fail(
            'array: expected a number, an array reference or a PDL, found ' . ($source // 'undef'));
    }
    return scalar @{$source} if !grep { ref || !looks_like_number($_) } @{$source};
    my ($first, @others) = map { join 'x', _shape_of($_, $depth + 1) } @{$source};
    $_ eq $first or fail("array: expected rows of one shape, found ($first) and ($_)") for @others;
    return (scalar @{$source}, split /x/, $first);
}

sub _flat ($source) {
    return map { ref ? _flat($_) : $_ || 0 } @{$source} if ref $source eq 'ARRAY';
    return ref $source ? _checked($source)->list : $source || 0;
}

sub _checked ($pdl) {
    fail('array: expected numbers, found bad values; replace them with setbadtonan or setbadtoval')
        if $pdl->badflag && $pdl->nbad;
    fail('array: expected real numbers, found ' . $pdl->type) if $pdl->type =~ /^c/;
    return $pdl;
}

sub _check_range ($dtype, @extremes) {
    my ($least, $limit) = @{$RANGES{$dtype}};
    for (grep { !($_ >= $least && $_ < $limit) } @extremes) {
        fail("array: expected values that fit $dtype, found $_") if "$_" ne ~0 >> 1;
    }
    return;
}

sub _pdl_bytes ($pdl, $dtype, $carrier) {
    _checked($pdl);
    _check_range($dtype, map { ref ? $_->sclr : $_ } $pdl->minmax, ($pdl * 0)->sum)
        if $RANGES{$dtype};
    my $dense = $pdl->convert($PDL_TYPES{$carrier})->copy;
    return (${$dense->get_dataref}, $carrier);
}

# Whole numbers do not pass through doubles, which have too few digits.
sub _list_bytes ($source, $dtype) {
    my @numbers = _flat($source);
    return (pack('d*', @numbers), 'float64') if !$RANGES{$dtype};
    _check_range($dtype, @numbers);
    return (pack('q*', @numbers), 'int64');
}

sub from_perl ($source, $dtype, $context) {
    dtype_code($dtype);
    $source = $source->decode if instance_of($source, 'PDL::CCS::Nd');
    $source = bless($source->copy, 'PDL')->xchg(0, 1)
        if instance_of($source, 'PDL::Matrix') && $source->ndims > 1;
    my @shape = _shape_of($source);
    return allocate(\@shape, $dtype, $context) if grep { !$_ } @shape;
    my ($bytes, $carrier) =
          instance_of($source, 'PDL')
        ? _pdl_bytes($source, $dtype, $PDL_TYPES{$dtype} ? $dtype : 'float64')
        : _list_bytes($source, $dtype);
    my $array = allocate(@shape ? \@shape : [1], $carrier, $context);
    MoxieArrayCopyFromBuffer($array, $bytes, $CODES{$carrier}, $array->size);
    return $carrier eq $dtype ? $array : $array->astype($dtype)->detach;
}

1;
